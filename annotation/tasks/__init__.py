"""What annotators are asked, and what their answers mean. Nothing here uses the network."""
