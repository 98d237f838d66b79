import numpy as np
from bendfit import BendRegressor

random = np.random.default_rng(1)
x = random.uniform(-2, 2, (1000, 2))
y = np.sin(x[:, 0]) * x[:, 1] + random.normal(0, 0.05, 1000)

model = BendRegressor().fit(x, y)
point = [[0.5, 1.0]]
print("chose", model.report_["choice"])
print("value", model.predict(point).round(1))  # sin(0.5) = 0.48
print("slopes", model.jacobian(point).round(1))
print("95% interval", np.round(model.interval(point, 0.95), 2).ravel())
