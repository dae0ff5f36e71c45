"""Room on the disk: deleting uploads, clearing copies, and showing who uses what."""
