"""Users' files: lines, subwords, translation memories, tables and term bases."""
