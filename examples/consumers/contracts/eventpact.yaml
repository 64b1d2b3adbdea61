eventpact: 1
languages: [python, typescript, java, go]

# In a repository of its own, this would be `{git: URL, ref: main, path: contracts}`.
imports: [../../../contracts/lock]
consumes:
  item@1: [name, price, brand_name]
