"""From files to documents, and from documents to a packed corpus of word ids."""
