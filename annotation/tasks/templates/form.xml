{# Label Studio gives each option without a hotkey a letter, so that stray typing would change the verdict. #}
{% set unreachable = "f19" %}
<View style="display: flex; flex-wrap: wrap; gap: 16px; align-items: flex-start">
  <Style>.lsf-label__hotkey { display: none }</Style>
  <View style="flex: 3 1 360px; min-width: 0">
    <Image name="{{ photo }}" value="$image" zoom="true" zoomControl="true" maxWidth="100%" maxHeight="70vh"/>
  </View>
  <View style="flex: 2 1 240px; min-width: 0">
    {# Not Text: Label Studio refuses uploads to a form with more than one named object. #}
    {% for text in ["$field", "$suggestions"] %}
    <Header value="{{ text }}" size="5" style="margin: 0 0 10px; font-size: 14px; font-weight: 400; white-space: pre-wrap"/>
    {% endfor %}
    <Header value="1. Your verdict on this photo" size="5"/>
    <Choices name="{{ verdict }}" toName="{{ photo }}" choice="single" layout="select" required="true" requiredMessage="Choose your verdict first.">
      {% for choice in outcomes + labels %}
      <Choice value="{{ choice }}" hotkey="{{ unreachable }}"/>
      {% endfor %}
    </Choices>
    <View visibleWhen="choice-selected" whenTagName="{{ verdict }}" whenChoiceValue="{{ outcomes[0] }}">
      <TextArea name="{{ problem }}" toName="{{ photo }}" maxSubmissions="1" editable="true" required="true" requiredMessage="Name the other problem." placeholder="Name it in a few words"/>
    </View>
    <Header value="2. A box around each clear leaf" size="5"/>
    <Filter name="filter" toName="{{ boxes }}" minlength="1" placeholder="Find a label"/>
    <View style="max-height: 240px; overflow-y: auto">
      <RectangleLabels name="{{ boxes }}" toName="{{ photo }}" canRotate="false" strokeWidth="3" opacity="0.05">
        <Label value="{{ leaf }}" hotkey="{{ unreachable }}" background="#2b7de9" hint="This leaf has what your verdict says"/>
        {% for label in labels %}
        {# Label Studio's own colours are mostly green, like the leaves. #}
        <Label value="{{ label }}" hotkey="{{ unreachable }}" background="{{ '#b52fd9' if label in healthy else '#f2600c' }}"/>
        {% endfor %}
      </RectangleLabels>
    </View>
  </View>
</View>
