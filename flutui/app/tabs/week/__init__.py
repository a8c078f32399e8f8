"""The This week tab: where every region stands now."""
