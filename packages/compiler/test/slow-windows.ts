/** Visits every output of a window over an image, with the taps that lie inside the image. */
export function slideSlowly(input, [height, width], channels, { strides, dilations = [1, 1], padding }, compute) {
  const [batches, ...sizes] = input.shape;
  const [rows, columns] = [height, width].map((taps, axis) => {
    const padded = sizes[axis] + padding[axis][0] + padding[axis][1];
    return Math.max(0, Math.floor((padded - (taps - 1) * dilations[axis] - 1) / strides[axis]) + 1);
  });
  const data = [];
  for (let pixel = 0; pixel < batches * rows * columns; pixel++) {
    const [batch, row, column] = [
      Math.floor(pixel / rows / columns),
      Math.floor(pixel / columns) % rows,
      pixel % columns,
    ];
    const taps = [];
    for (let tap = 0; tap < height * width; tap++) {
      const y = row * strides[0] + Math.floor(tap / width) * dilations[0] - padding[0][0];
      const x = column * strides[1] + (tap % width) * dilations[1] - padding[1][0];
      if (y >= 0 && y < sizes[0] && x >= 0 && x < sizes[1])
        taps.push([tap, ((batch * sizes[0] + y) * sizes[1] + x) * sizes[2]]);
    }
    for (let channel = 0; channel < channels; channel++) data.push(compute(taps, channel));
  }
  return { shape: [batches, rows, columns, channels], data };
}

function centred({ data, quantization }) {
  return Array.from(data, (x) => x - (quantization?.zeroPoint ?? 0));
}

/** The sums of a convolution, in doubles, with zero points taken out. */
export function convolveSlowly(input, filter, bias, options, isDepthwise = false) {
  const [first, height, width, last] = filter.shape;
  const [outputs, depth] = isDepthwise ? [last, 1] : [first, last];
  const perGroup = outputs / (input.shape[3] / depth);
  const [x, w] = [centred(input), centred(filter)];
  return slideSlowly(input, [height, width], outputs, options, (taps, output) => {
    let sum = bias?.data[output] ?? 0;
    for (const [tap, start] of taps) {
      const weights = isDepthwise ? tap * outputs + output : (output * height * width + tap) * depth;
      for (let c = 0; c < depth; c++) sum += x[start + Math.floor(output / perGroup) * depth + c] * w[weights + c];
    }
    return sum;
  });
}
