"""People playing a bot in the browser, and the lessons that teach them the rules."""
