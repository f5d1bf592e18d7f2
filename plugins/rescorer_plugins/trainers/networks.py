# mypy: disable-error-code="misc"
"""The layers of the built-in architectures. Stored models depend on their names and shapes."""

from typing import Any

from torch import nn

from rescorer.plugin_api import EOS

State = tuple[Any, ...]


class _Tied(nn.Module):
    """A network in which each word has one vector, as input and as output (Press and Wolf 2017)."""

    def __init__(self, words: int, size: int, dropout: float) -> None:
        super().__init__()
        self.embedding, self.output = nn.Embedding(words, size), nn.Linear(size, words)
        self.output.weight = nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.dropout = nn.Dropout(dropout)


class FeedForwardNetwork(_Tied):
    def __init__(self, words: int, window: int, size: int, dropout: float) -> None:
        super().__init__(words, size, dropout)
        self.window = window
        self.hidden = nn.Sequential(
            nn.Linear(window * size, 2 * size), nn.ReLU(), nn.Linear(2 * size, size)
        )

    def forward(self, ids: Any, state: State) -> tuple[Any, State]:
        windows = ids.unfold(1, self.window, 1)
        # As in an n-gram model, whatever lies before the start of the sentence is hidden.
        is_before_start = (windows == EOS).flip(-1).cumsum(-1).flip(-1) > 0
        vectors = self.embedding(windows.masked_fill(is_before_start, EOS)).flatten(2)
        return self.dropout(self.hidden(self.dropout(vectors))), ()


class LstmNetwork(_Tied):
    def __init__(self, words: int, size: int, layers: int, dropout: float) -> None:
        super().__init__(words, size, dropout)
        between_layers = dropout if layers > 1 else 0.0
        self.lstm = nn.LSTM(size, size, layers, batch_first=True, dropout=between_layers)

    def forward(self, ids: Any, state: State) -> tuple[Any, State]:
        outputs, state = self.lstm(self.dropout(self.embedding(ids)), state or None)
        return self.dropout(outputs), state
