// Thrust's own has the stream operators, which are host functions.
