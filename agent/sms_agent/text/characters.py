"""What each Unicode character is and what replaces it: the layout of the table that `sms_trainer.tables` makes."""

# An entry is: replacement's offset in the pool << 16 | its length << 12 | ASCII look-alike << 4 | type.
# The offset 0 stands for the character's own bytes.
PLAIN = 0  # spaces, digits and punctuation that have an ASCII form
ACCENTED = 1  # a Latin letter beyond ASCII
STYLED = 2  # a Latin letter in costume: bold, circled, full-width, small capital
LETTER = 3  # of another alphabet
GLYPH = 4  # a letter of a script that is written without spaces
SYMBOL = 5
MARK = 6  # combines with the letter before it
INVISIBLE = 7
IGNORED = 8  # invisible too, but put there by keyboards: direction marks, variation selectors

BLOCK_BITS = 7  # equal blocks of characters are stored once
LONGEST_REPLACEMENT = 6
LONGEST_ASCII_REPLACEMENT = 4
