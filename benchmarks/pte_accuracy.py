"""Test accuracy, and seconds to fit and predict, beside fastText and a linear SVM."""

from functools import partial

import pte_shared as shared

METHODS = {
    "default": shared.pte,
    "paper": partial(shared.pte, preset="paper", folds=0),
    "fasttext": shared.fasttext,
    "svm": shared.svm,
}

if __name__ == "__main__":
    arguments = shared.parser(__doc__, METHODS).parse_args()
    shared.warm_up()
    for name in arguments.sets:
        train, test = shared.split(arguments.data, name)
        for method in arguments.methods:
            shared.report(name, method, test, *METHODS[method](train, test))
