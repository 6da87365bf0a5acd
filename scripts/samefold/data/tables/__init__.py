"""Reading a table as people really save it. `table_file` takes these steps in order:

1. A file becomes a `Grid` of cells: `delimited`, `workbook` or `typed_files`.
2. `header` and `body` find the table in the grid.
3. `inference` chooses a `Form` for each column, and notes what it guessed or has to ask.
4. `values` applies the form to each cell. `number_text`, `date_text` and `gaps` know spellings.

New rows (`known`) skip the third step, and take the study's forms. Joined and external files
(`joined`, `alike`) take all four, and are then brought to one kind and one scale.
"""
