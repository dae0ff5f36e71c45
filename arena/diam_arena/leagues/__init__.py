"""Plans and plays a league or a match. The public functions live here."""
