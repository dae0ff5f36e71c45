"""The pages: a module of views for each part of the site."""
