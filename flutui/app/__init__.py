"""The Textual app.

Panes tell the `Store` what the user wants. It alone changes the state, runs the engine through
`Jobs`, and has the panes redraw from it.
"""
