"""Course platforms, such as Canvas and Moodle, by LTI 1.3."""
