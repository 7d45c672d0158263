"""What belongs to the user and to no workspace: their settings file, and their cache folder."""
