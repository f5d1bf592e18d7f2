def calcualte_total(items)
  items.sum
end
