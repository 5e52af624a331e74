"""One reader for each mesh format. Each gives a file's parts, or says what is wrong.

A reader that parses for itself says in its docstring what the libraries get wrong.
"""
