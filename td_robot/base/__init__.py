"""What every layer needs: compilation, records, random streams, files and errors."""
