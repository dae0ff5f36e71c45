"""The people in a competition: invitations, rosters, teams and their entrants."""
