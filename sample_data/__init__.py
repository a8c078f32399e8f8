"""A simulated study, panel and posts, with their seeded generators. No figure in them is real."""
