"""Generated messages, and the models that some tests download."""

import os

import numpy as np
import pandas as pd
import pytest

from nstar.encoders.sources import EncoderError, model_files

TOPICS = {
    "animals": "dog cat horse sheep goat tiger lion zebra rabbit mouse camel wolf fox bear otter "
    "badger donkey monkey leopard giraffe squirrel hamster panda elephant beaver",
    "food": "bread cheese soup pasta rice salad pizza butter yoghurt pancake omelette sausage "
    "noodles curry stew biscuit pie sandwich porridge lasagne risotto waffle muffin bagel toast",
    "tools": "hammer saw drill wrench pliers chisel spanner screwdriver axe shovel rake clamp "
    "crowbar mallet trowel sander lathe vice scissors hacksaw pickaxe ladder grinder anvil hoe",
}
OPENINGS = ["I would like to ask about the", "Please tell me more of that", "Where can I find a"]
CLOSINGS = ["today", "for my sister", "before the weekend", "if you can", "near the station"]


def messages(rows=150, seed=0):
    """Each names one thing of its topic, so only a model that knows the words can generalise."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(list(TOPICS), rows)
    texts = [
        f"{rng.choice(OPENINGS)} {rng.choice(TOPICS[label].split())} {rng.choice(CLOSINGS)}"
        for label in labels
    ]
    return pd.DataFrame({"text": texts, "label": labels})


def require_model(setting):
    """Skips the test where the model cannot be downloaded, but fails it with CI=true."""
    try:
        return model_files(setting)
    except EncoderError as error:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        return stop(f"it needs a network: {error}")
