# Prices each option of a CSV file, and ends in one table. Add a row and run it again with --resume:
# only that one is priced.
clweave: 1
params: {book: book.csv, walkers: 4096, paths: 256, interest: 0.03, out: out}
for_each: {row: {table: $(book)}}
programs: [option.cl]
data:
  moments: {type: f32, size: [$(walkers)], channels: 2}
  price: {type: f32, size: [2]}
  deviations: {type: f32, size: [1]}
tasks:
  - kernel: simulate
    range: moments
    args:
      - moments
      - &option [$(spot), $(strike), $(interest*years), $(pow(sigma; 2)*years)]
      - $(paths)
      - 0
  - kernel: conclude
    range: [1]
    args: [moments, price, deviations, *option, $(walkers), $(paths)]
table:
  save: $(out)/prices.csv
  columns:
    contract: $(contract)
    price: {data: price, at: [0]}
    error: {data: price, at: [1]}
    deviations: {data: deviations}
