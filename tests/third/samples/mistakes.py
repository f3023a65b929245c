from optkit.checks import Mistake

MISTAKES = [
    Mistake("mean", "The sum is never divided by the number of values.", {" / len(x)": ""}),
    Mistake("variance", "A sample's variance divides by n - 1, not by n.", {"(len(x) - 1)": "len(x)"}),
]
