"""The order of a region's blocks: which can be reached, and which must have run before which."""

from collections import defaultdict
from collections.abc import Sequence

from xdsl.ir import Block, Region


def reachable_blocks(region: Region) -> list[Block]:
    """In reverse post-order, so a block comes after all those that dominate it."""
    entry = region.blocks[0]
    order, seen, path = [], {entry}, [(entry, iter(_successors(entry)))]
    while path:
        remaining = path[-1][1]
        if (following := next((each for each in remaining if each not in seen), None)) is None:
            order.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((following, iter(_successors(following))))
    return order[::-1]


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """For each reachable block, those that it dominates directly (Cooper, Harvey and Kennedy's iteration)."""
    blocks = reachable_blocks(region)
    number = {block: index for index, block in enumerate(blocks)}
    sources = defaultdict(list)
    for index, block in enumerate(blocks):
        for following in _successors(block):
            sources[number[following]].append(index)
    parent, changed = {0: 0}, True
    while changed:
        changed = False
        for index in range(1, len(blocks)):
            common, *others = (source for source in reversed(sources[index]) if source in parent)
            for other in others:
                while common != other:
                    common, other = (parent[common], other) if common > other else (common, parent[other])
            changed |= parent.get(index) != common
            parent[index] = common
    tree: dict[Block, list[Block]] = {block: [] for block in blocks}
    for index in range(1, len(blocks)):
        tree[blocks[parent[index]]].append(blocks[index])
    return tree


def _successors(block: Block) -> Sequence[Block]:
    return block.last_op.successors if block.last_op else ()
