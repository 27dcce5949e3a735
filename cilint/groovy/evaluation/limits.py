"""How much the evaluator takes on. Past one of these a value becomes unknown, and the pipeline's `unread` says so."""

MOST_WORK = 200_000  # expressions, statements and copies in one reading
WORK_PER_CHARACTER = 2  # on top of that, so that a file may be as long as it likes
MOST_SKIMMED = 250  # work on one helper, where it is called only from helpers that nothing calls
MOST_WASTED = 300  # work on one loop that is taken back, after which it is expected to do as it did before
# Work on helpers that loops with unknown turns call with unknown arguments, in all readings. Past it they are skimmed.
MOST_BLIND_WORK = 15_000
MOST_UNCERTAIN_WORK = 5_000  # to unroll a long range of which any turn may be the last
MOST_TURNS = 2_000  # of one loop
MOST_UNCERTAIN_TURNS = 20  # of a `while` loop that may have stopped by then
DEEPEST_CALLS = 60
DEEPEST_UNCERTAIN_RECURSION = 3
DEEPEST_BRANCHES = 300
LONGEST_STRING = 1_000_000
MOST_PIECES = 20_000  # of one string
MOST_ITEMS = 10_000  # of one list or map
MOST_CASES = 128  # values that one variable can have, or ways in which one operation is tried
LARGEST_CONDITION = 2_000
