"""One file a page, each with a ``show(view)``.

The folder is not called ``pages``: Streamlit would serve such files by name, past the navigation
and the limits of a public demo.
"""
