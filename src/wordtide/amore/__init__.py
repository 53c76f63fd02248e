"""The AMORE benchmark for drift explainers."""

from wordtide.amore.builder import Build, build
from wordtide.amore.recipes import RECIPES, Recipe
from wordtide.amore.scoring import Evaluation, evaluate

__all__ = ["RECIPES", "Build", "Evaluation", "Recipe", "build", "evaluate"]
