# Your own table: set data.path and data.target.
name: file
