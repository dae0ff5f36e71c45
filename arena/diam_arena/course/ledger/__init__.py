"""The class's grades as rows: who needs a look, what many share, and what each regrade changed."""
