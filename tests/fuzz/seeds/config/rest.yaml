listen: "[::1]:80"
trusted_proxy: {addresses: ["::1"], header: X-Who}
templates: t
channels:
  n: {type: webhook, format: ntfy, url: "https://a.example/t", events: [request.pending]}
  w: {type: webhook, url: "http://[::1]/", secret: whsec_AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA}
agents:
  a: {key: "file:k", redeems_for: a, queue: {url: "redis://u:p@[::1]:1/2", requests: i, results: o}}
people: {p: {key: "${SET}", away: 8 Feb 2027}}
groups: {g: {people: &all [p]}, h: {people: *all}}
ladders: {default: {steps: [{group: g, via: w, wait: 1h}]}}
actions:
  x: &x {risk: low, on_expiry: approve, expires_in: 1d, rules: [{when: {kind: {not: {not: review}}}, then: ask}]}
  y*: *x
