"""What goes back to a course platform: gradebooks, feedback and the autograder."""
