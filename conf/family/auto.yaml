# By the kind of target and, where several families fit it, by validation rows.
name: auto
