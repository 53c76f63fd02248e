"""Two sets of texts: the verdict, the documents, the themes and the words."""
