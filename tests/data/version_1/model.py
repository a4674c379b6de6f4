def margin(x):
    if x[0] > 0.9:
        raise ValueError("diverged")
    return [x[0] + x[1] - 2, x[0] * x[1]]
