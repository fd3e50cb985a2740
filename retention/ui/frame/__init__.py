"""What stands around every page: the server, sign-in and the menu."""
