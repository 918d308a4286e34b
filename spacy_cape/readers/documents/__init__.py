"""HTML, docx and PDF as Markdown, whose paragraphs and headings the segmenter reads."""
