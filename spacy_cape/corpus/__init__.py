"""The packed corpus of word ids, and the passages that training draws from it."""
