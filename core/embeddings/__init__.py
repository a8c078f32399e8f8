"""Word vectors from models and files, and the queries placed among them."""
