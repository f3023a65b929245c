"""What an exception in a student's code usually means."""

import re

ADVICE = {
    r"is an empty array\)$": (
        "This function was called with nothing to work on. Did a test drop every row? "
        "A solver's zeros are not exact, so compare its results with a small threshold and not with 0."
    ),
    r"objective must (be Minimize|resolve to a scalar)": (
        "An objective is cp.Minimize or cp.Maximize of a single number. Add a vector up with cp.sum or cp.sum_squares."
    ),
    r"invalid constraint of type|'(Ine|E)quality' object is not iterable": (
        "cp.Problem takes one flat list of constraints, each with a variable in it. Join two lists with +."
    ),
    r"has no attribute 'dual_value'": (
        "Multipliers belong to a constraint, not to a variable or a list. Give the constraint a name, and ask that."
    ),
    r"Quadratic form matrices|arguments to quad_form": (
        "cp.quad_form(x, P) needs a symmetric P with as many rows as x has entries. Is a transpose on the wrong side?"
    ),
    r"^DCPError|does not follow DCP": (
        "CVXPY could not see that the problem is convex. It knows only its own building blocks: write "
        "cp.sum_squares(x) and not x @ x, never multiply two variables, and keep a convex expression on the "
        "small side of <=. If a square such as r**2 is on the large side, make the square itself the variable."
    ),
    r"solver \S+ is not installed": (
        "That solver does not come with CVXPY, so the grader does not have it. "
        "Call .solve() with no solver, or with CLARABEL, OSQP, SCS or HIGHS."
    ),
    r"^SolverError.*cannot solve": "That solver does not take this kind of problem. Try a plain .solve().",
    r"^SolverError": "The solver gave up. Is the problem bounded, and are the constraints the right way round?",
    r"Strict inequalities": "CVXPY takes <=, >= and ==, but not < or >. In place of max, use cp.maximum.",
    r"Cannot evaluate the truth value of a constraint": (
        "A CVXPY constraint is not True or False. List a <= x and x <= b separately, and use cp.maximum for max."
    ),
    r"NumPy function on a CVXPY|Expression\.\w+\(\) got an unexpected|real number, not '?Variable": (
        "NumPy or math was given a CVXPY expression. Use CVXPY's own functions (cp.sum, cp.norm), or take .value first."
    ),
    r"NoneType|matmul: Input operand \d does not have enough dimensions": (
        "Something here is probably None. A function returns None if it has no `return`; CVXPY leaves None in "
        ".value and .dual_value before .solve(), and when the problem is infeasible or unbounded."
    ),
    r"only 0-dimensional arrays can be converted": "float() takes no array, even of one element. Use .item().",
    r"Cannot cast ufunc": (
        "An in-place operation such as += or -= tried to put fractions into an array of integers. "
        "Start from a copy made with np.array(x, dtype=float)."
    ),
    r"broadcast|Incompatible dimensions|mismatch in its core dimension|not aligned|values to unpack": (
        "Two shapes do not fit. Does the code assume a certain dimension, or use * where it needs @?"
    ),
    r"Singular matrix": (
        "That matrix has an eigenvalue of 0, so it has no inverse. "
        "If you add to its diagonal, lifting the lowest eigenvalue to 0 is not enough: leave a margin."
    ),
    r"truth value of an array": "A condition compares a whole array. Reduce it first, with a norm or .all().",
    r"unexpected keyword argument|positional argument": "Keep each signature as the exercise gives it.",
    r"^NameError": (
        "That name is not defined by the code that was loaded. A notebook remembers deleted cells until it "
        "is restarted: restart it and run all cells to see what the grader sees."
    ),
    r"^ModuleNotFoundError": "The grader does not have that module. Use what requirements.txt lists.",
    r"^MemoryError": "It used more memory than the limit allows. Does a list or an array grow without end?",
    r"^RecursionError": "The function calls itself too deeply. Use a loop.",
    r"^SystemExit": "It ends the program instead of returning. Use `return` or `raise`.",
    r"^PermissionError|^FileNotFoundError": "The grader gives your code no files, programs or network.",
}


def advise(error: str) -> str:
    """For an error written as "Kind: message"."""
    return next((advice for pattern, advice in ADVICE.items() if re.search(pattern, error, re.S)), "")
