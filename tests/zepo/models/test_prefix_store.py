"""The store against a plain record of what each slot was last given to hold."""

from hypothesis import example, given
from hypothesis import strategies as st

from zepo.models.local.prefix_store import PrefixStore

PREFIXES = st.lists(st.lists(st.integers(0, 2), max_size=6).map(tuple), min_size=1, max_size=4)
BATCHES = st.lists(st.tuples(PREFIXES, st.integers(0, 4)), min_size=10, max_size=30)


def beginnings(prefixes):
    return {prefix[: end + 1] for prefix in prefixes for end in range(len(prefix))}


@given(BATCHES, st.integers(0, 12))
@example([([(0, 1, 2)], 0), ([(0, 1)], 1), ([(1,)], 2), ([()], 3), ([(0, 1, 2)], 0)], 0)
def test_every_slot_holds_the_token_it_is_said_to_and_none_is_lost(batches, spare):
    needs = [len(beginnings(prefixes)) + borrowed for prefixes, borrowed in batches]
    store, contents = PrefixStore(max(needs) + spare), {}
    for (prefixes, borrowed), need in zip(batches, needs, strict=True):
        held_before = {contents[slot] for slot in store._edges}
        store.make_room(prefixes, need)
        computed, paths = [], []
        for prefix in prefixes:
            path, new = store.add(prefix)
            for depth in range(len(prefix) - new, len(prefix)):
                contents[path[depth]] = prefix[: depth + 1]
                computed.append(prefix[: depth + 1])
            paths.append(path)
        lent = [store.borrow() for _ in range(borrowed)]
        contents |= dict.fromkeys(lent)

        for prefix, path in zip(prefixes, paths, strict=True):
            assert [contents[slot] for slot in path] == [prefix[: end + 1] for end in range(len(prefix))]
        assert sorted(computed) == sorted(beginnings(prefixes) - held_before)
        held = {contents[slot] for slot in store._edges}
        assert held == beginnings(held)  # no token is left without its prefix
        assert sorted([*store._edges, *store._free, *lent]) == list(range(store.capacity))
        store.give_back(lent)
