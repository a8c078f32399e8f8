"""The main screen: the bars around the tabs, and the keys that work on all of them."""
