"""Word vectors from the three networks of a corpus, on either schedule."""

from dataclasses import replace

import numpy as np

from wordtide.errors import InputError
from wordtide.pte.compiled import aligned_zeros
from wordtide.pte.networks import Network, edge_network, window_network
from wordtide.pte.settings import Settings
from wordtide.pte.trainer import Trainer
from wordtide.text.tokens import Tokens

_FEWEST_SAMPLES = 100_000
_COMMON_SHARE, _COMMON_COUNT = 3e-4, 40  # past both, the default thins a word's tokens out
_GENTLER = 0.4  # the default's rate on labels, against its rate on texts


class WordTrainer:
    """Trains word vectors for any labelling of one corpus, so that folds can share the rest."""

    def __init__(self, tokens: Tokens, settings: Settings, class_count: int) -> None:
        self.settings = settings
        self.trainer = Trainer.of(settings)
        self.word_count, self.token_count = len(tokens.words), len(tokens.ids)
        self.document_count, self.class_count = len(tokens), class_count
        self.uses_labels = class_count > 0 and "wl" in settings.network_names
        self.pretrained: np.ndarray | None = None

        documents = np.repeat(np.arange(len(tokens), dtype=np.int32), tokens.lengths)
        kept = slice(None) if settings.paper else self._thin(tokens.ids)
        # Sources share one table: words as contexts, then documents, then labels.
        self.tokens = edge_network(documents[kept], tokens.ids[kept], base=self.word_count)
        self.networks: list[Network] = []
        if "ww" in settings.network_names and (
            word_word := window_network(self.tokens, settings.window)
        ):
            self.networks.append(word_word)
        if "wd" in settings.network_names:
            self.networks.append(self.tokens)
        if not self.networks and not self.uses_labels:
            raise InputError(
                f"--networks {settings.networks} has no edges here: ww needs a text of two "
                "words, and wl needs labels. Add wd."
            )

    def vectors(self, classes: np.ndarray) -> np.ndarray:
        """Words by dimensions. `classes` numbers each document's label, with -1 for none."""
        first_label = self.word_count + self.document_count
        labels = classes[self.tokens.edges[:, 0]]
        if not self.uses_labels or labels.max() < 0:
            return self._unpadded(self._pretrain(self._samples(0)[0]))
        network = edge_network(labels[labels >= 0], self.tokens.edges[labels >= 0, 1])
        del labels
        on_texts, on_labels = self._samples(len(network.edges))
        trainer = self.trainer
        if self.settings.training_schedule == "joint":
            words = trainer.table(self.word_count)
            networks = [*self.networks, network._replace(base=first_label)]
            sources = trainer.table(first_label + self.class_count)
            trainer.train(networks, sources, words, on_texts + on_labels)
        else:
            words = aligned_zeros(self.word_count, trainer.dimensions)
            words[:] = self._pretrain(on_texts)
            if not self.settings.paper:
                trainer = replace(trainer, rate=trainer.rate * _GENTLER)
            trainer.train([network], trainer.table(self.class_count), words, on_labels)
        return self._unpadded(words)

    def _pretrain(self, samples: int) -> np.ndarray:
        if self.pretrained is None:
            self.pretrained = self.trainer.table(self.word_count)
            if self.networks:
                sources = self.trainer.table(self.word_count + self.document_count)
                self.trainer.train(self.networks, sources, self.pretrained, samples)
        return self.pretrained

    def _samples(self, label_edges: int) -> tuple[int, int]:
        """How many edges to draw from the unlabelled networks together, and from the labelled."""
        size = self.token_count
        if self.settings.paper:
            # More classes take longer to tell apart.
            each = min(35 * size, 10_000_000 + size * (self.class_count + 5))
            each = max(each, _FEWEST_SAMPLES)
            on_texts, on_labels = each * len(self.networks), each * bool(label_edges)
        else:
            # A small corpus needs many passes. Few labels get few samples, or they are memorised.
            on_texts = max(5 * size, min(40 * size, 5_000_000), _FEWEST_SAMPLES)
            on_texts, on_labels = on_texts * bool(self.networks), 4 * label_edges
            if not self.networks:
                on_labels = max(5 * on_labels, _FEWEST_SAMPLES)
        total = on_texts + on_labels
        wanted = self.settings.samples or total
        share = on_texts * wanted // total
        return share, wanted - share

    def _thin(self, ids: np.ndarray) -> np.ndarray:
        """A mask that keeps a common word's tokens with the square root of its rarity."""
        common = max(_COMMON_SHARE * len(ids), _COMMON_COUNT)
        chances = np.sqrt(common / np.maximum(np.bincount(ids), 1)).astype(np.float32)
        return self.trainer.random.random(len(ids), np.float32) < chances[ids]

    def _unpadded(self, table: np.ndarray) -> np.ndarray:
        return table[:, : self.trainer.dimensions].copy()
