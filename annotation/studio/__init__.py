"""Label Studio itself: where it is, how to call it, and a server of our own."""
