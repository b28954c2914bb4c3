# Prepares a public header for Doxygen and Sphinx.

# Sphinx would take each header's namespace for a second declaration.
/^(namespace braggart \{|\}  \/\/ namespace braggart)$/s/.*//

# Sphinx can parse neither designated initialisers nor lambdas.
s/([{ ])\.[a-z_]+ = /\1/g
s/ = \[\]\(.*\) \{\};/;/

# The usual operators mean what they always mean.
/operator==\(/s|$| ///< Compares all members.|
/operator=\(.*&&\) noexcept;/s|$| ///< Takes over the state of another.|
