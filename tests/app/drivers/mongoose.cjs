// Does one piece of work for each line of its arguments with mongoose, and prints how each ended.
const mongoose = require('mongoose');

const Grant = mongoose.model('Grant', new mongoose.Schema({ name: { type: String, unique: true }, n: Number }));

const works = {
  create: (name) => Grant.create({ name }),
  increment: (name) => Grant.findOneAndUpdate({ name }, { $inc: { n: 1 } }, { upsert: true }),
  transaction: (name) => mongoose.connection.transaction((session) => Grant.create([{ name }], { session })),
};

(async () => {
  const [url, ...names] = process.argv.slice(2);
  await mongoose.connect(url, { serverSelectionTimeoutMS: 20000, heartbeatFrequencyMS: 600000 });
  await Grant.init();
  const endings = [];
  for (const [index, name] of names.entries()) {
    endings.push(await works[name](`${name} ${index}`).then(() => 'ok', (error) => error.codeName ?? error.name));
  }
  console.log(JSON.stringify(endings));
  await mongoose.disconnect();
})();
