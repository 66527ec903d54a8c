"""Tables of leaves and fruit, in the layouts that people keep: from headings, to a layout, to rated units."""
