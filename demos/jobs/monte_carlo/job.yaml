# Prices a European call option by simulation, for each volatility and strike. An item fails unless
# its price is within five standard errors of the Black-Scholes formula.
clweave: 1
params: {walkers: 4096, paths: 256, spot: 100, interest: 0.03, years: 1, out: out}
for_each: {sigma: [0.1, 0.2, 0.4], strike: [90, 100, 110], seed: 0..2}
programs: [option.cl]
data:
  moments: {type: f32, size: [$(walkers)], channels: 2}
  price: {type: f32, size: [2], save: $(out)/sigma$(sigma)-strike$(strike)-seed$(seed).npy}
  deviations: {type: f32, size: [1]}
tasks:
  - kernel: simulate
    range: moments
    args:
      - moments
      - &option [$(spot), $(strike), $(interest*years), $(sigma*sigma*years)]
      - $(paths)
      - $(seed)
  - repeat: 1
    until: {data: deviations, at_most: 5}
    tasks:
      - kernel: conclude
        range: [1]
        args: [moments, price, deviations, *option, $(walkers), $(paths)]
