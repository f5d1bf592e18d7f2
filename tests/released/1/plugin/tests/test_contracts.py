from rescorer.testing import check_smoothing, check_tokenizer


def test_dirichlet():
    check_smoothing("dirichlet:strength=2")


def test_identifiers():
    check_tokenizer("identifiers")
