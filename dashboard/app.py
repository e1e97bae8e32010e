"""The script that Streamlit runs. Start it with ``wherelab dashboard``."""

from dashboard.navigation import serve

serve()
