"""Adapting a trained model to a corpus's words and topics."""
